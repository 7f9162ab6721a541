// Integer loops: a sieve, Collatz chains and an edit-distance table.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static long min(long a, long b) { return a < b ? a : b; }

static long count_primes(long limit) {
  bool *composite = calloc(limit, sizeof *composite);
  long count = 0;
  for (long n = 2; n < limit; n++) {
    if (composite[n]) continue;
    count++;
    for (long multiple = n * n; multiple < limit; multiple += n) composite[multiple] = true;
  }
  free(composite);
  return count;
}

static long longest_collatz(long limit) {
  long longest = 0;
  for (long start = 1; start < limit; start++) {
    long steps = 0;
    for (long n = start; n != 1; steps++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    if (steps > longest) longest = steps;
  }
  return longest;
}

static long *letters(long count, long step) {
  long *list = malloc(count * sizeof *list);
  for (long i = 0; i < count; i++) list[i] = i * i * step % 1009 % 26;
  return list;
}

static long edit_distance(const long *a, long a_length, const long *b, long b_length) {
  long *row = malloc((b_length + 1) * sizeof *row);
  for (long j = 0; j <= b_length; j++) row[j] = j;
  for (long i = 0; i < a_length; i++) {
    long diagonal = row[0];
    row[0] = i + 1;
    for (long j = 0; j < b_length; j++) {
      long above = row[j + 1];
      row[j + 1] = min(diagonal + (a[i] != b[j]), min(above, row[j]) + 1);
      diagonal = above;
    }
  }
  long distance = row[b_length];
  free(row);
  return distance;
}

int main(int argc, char **argv) {
  long size = argc > 1 ? atol(argv[1]) : 100, length = size * 80;
  printf("primes %ld\n", count_primes(size * 50000));
  printf("collatz %ld\n", longest_collatz(size * 10000));
  long *a = letters(length, 7), *b = letters(length, 11);
  printf("distance %ld\n", edit_distance(a, length, b, length));
  free(a);
  free(b);
}
