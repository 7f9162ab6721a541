// Strings: writes a table as text, splits and parses it, and hashes a report made from it.
#define _DEFAULT_SOURCE
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { char *bytes; size_t length, capacity; } Text;

static void append(Text *text, const char *piece, size_t length) {
  if (text->length + length + 1 > text->capacity) {
    text->capacity = 2 * (text->length + length + 1);
    text->bytes = realloc(text->bytes, text->capacity);
  }
  memcpy(text->bytes + text->length, piece, length);
  text->length += length;
  text->bytes[text->length] = 0;
}

static Text table(long rows, long state) {
  static const char *names[] = {"oslo", "lisbon", "quito", "nairobi", "perth", "osaka", "denver"};
  Text text = {0};
  char line[96];
  for (long row = 0; row < rows; row++) {
    state = (state * 1103515245 + 12345) % 2147483648;
    append(&text, line,
           snprintf(line, sizeof line, "%s-%ld,%ld,%ld\n", names[state % 7], row, state % 100000, state % 97));
  }
  return text;
}

// Cuts up the text that it is given.
static Text report(char *text) {
  Text lines = {0};
  char piece[96];
  for (char *line; (line = strsep(&text, "\n"));) {
    char *fields[4];
    int count = 0;
    while (count < 4 && (fields[count] = strsep(&line, ","))) count++;
    if (count != 3 || !strstr(fields[0], "o")) continue;
    long amount = strtol(fields[1], NULL, 10) * strtol(fields[2], NULL, 10);
    for (char *letter = fields[0]; *letter; letter++) *letter = toupper((unsigned char)*letter);
    if (lines.length) append(&lines, "; ", 2);
    append(&lines, piece, snprintf(piece, sizeof piece, "%s=%ld", fields[0], amount));
  }
  return lines;
}

static long checksum(Text text) {
  long sum = 0;
  for (size_t i = 0; i < text.length; i++) sum = (sum * 31 + (unsigned char)text.bytes[i]) & 0xffffffff;
  return sum;
}

int main(int argc, char **argv) {
  long size = argc > 1 ? atol(argv[1]) : 100, bytes = 0, sum = 0;
  for (long round = 0; round < size; round++) {
    Text rows = table(20000, round), text = report(rows.bytes);
    bytes += text.length;
    sum += checksum(text);
    free(rows.bytes);
    free(text.bytes);
  }
  printf("%ld bytes, checksum %ld\n", bytes, sum);
}
