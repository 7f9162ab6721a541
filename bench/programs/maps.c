// Maps and sorting: counts keys in a hash map, ranks them, and sorts the numbers themselves.
#include <stdio.h>
#include <stdlib.h>

typedef struct { long key, count; } Entry;

// Open addressing. A count of 0 marks a free slot.
typedef struct { Entry *slots; size_t capacity, length; } Map;

static Entry *find(const Map *map, long key) {
  size_t mask = map->capacity - 1, i = (key * 0x9e3779b97f4a7c15u) >> 32 & mask;
  while (map->slots[i].count && map->slots[i].key != key) i = (i + 1) & mask;
  return &map->slots[i];
}

static void grow(Map *map) {
  Map old = *map;
  map->capacity = old.capacity ? 2 * old.capacity : 16;
  map->slots = calloc(map->capacity, sizeof *map->slots);
  for (size_t i = 0; i < old.capacity; i++)
    if (old.slots[i].count) *find(map, old.slots[i].key) = old.slots[i];
  free(old.slots);
}

static void increment(Map *map, long key) {
  if (2 * map->length >= map->capacity) grow(map);
  Entry *entry = find(map, key);
  entry->key = key;
  if (!entry->count++) map->length++;
}

static int compare(long a, long b) { return (a > b) - (a < b); }

static int by_value(const void *a, const void *b) { return compare(*(const long *)a, *(const long *)b); }

static int by_rank(const void *left, const void *right) {
  const Entry *a = left, *b = right;
  return a->count != b->count ? compare(b->count, a->count) : compare(a->key, b->key);
}

static long *numbers(long count, long state) {
  long *list = malloc(count * sizeof *list);
  for (long i = 0; i < count; i++) {
    state = (state * 1103515245 + 12345) % 2147483648;
    list[i] = state / 64;
  }
  return list;
}

static Entry *ranking(const long *list, long count) {
  Map counts = {0};
  for (long i = 0; i < count; i++) increment(&counts, list[i] % 20000);
  size_t length = 0;
  for (size_t i = 0; i < counts.capacity; i++)
    if (counts.slots[i].count) counts.slots[length++] = counts.slots[i];
  qsort(counts.slots, length, sizeof *counts.slots, by_rank);
  return counts.slots;
}

// Sorts the list that it is given.
static long widest_gap(long *list, long count) {
  qsort(list, count, sizeof *list, by_value);
  long widest = 0;
  for (long i = 1; i < count; i++)
    if (list[i] - list[i - 1] > widest) widest = list[i] - list[i - 1];
  return widest;
}

int main(int argc, char **argv) {
  long size = argc > 1 ? atol(argv[1]) : 100, count = 50000, leaders = 0, gaps = 0;
  for (long round = 0; round < size; round++) {
    long *list = numbers(count, round);
    Entry *ranked = ranking(list, count);
    for (int i = 0; i < 10; i++) leaders += ranked[i].key * ranked[i].count;
    gaps += widest_gap(list, count);
    free(ranked);
    free(list);
  }
  printf("leaders %ld, gaps %ld\n", leaders, gaps);
}
