#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include "callback.h"

static _Atomic int inner_calls, outer_calls;

static void call_back(int signal) {
  int64_t count;
  if (callback_inner(signal, &count, NULL) == SSPUR_OK && count == 2000) inner_calls++;
}

static void *work(void *unused) {
  for (int n = 0; n < 200; n++) {
    bool whole;
    if (callback_outer(SIGUSR1, n, &whole, NULL) == SSPUR_OK && whole) outer_calls++;
  }
  return unused;
}

int main(void) {
  pthread_t threads[3];
  signal(SIGUSR1, call_back);
  for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  printf("%d %d\n", inner_calls, outer_calls);
}
