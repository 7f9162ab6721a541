/* Calls the library from C. A broken contract comes back as a status and a message. */
#include <stdio.h>
#include <stdlib.h>

#include "geometry.h"

int main(void) {
  char *text, *message;
  if (geometry_describe(3, 4, &text, &message) != 0) {
    fprintf(stderr, "%s\n", message);
    return 1;
  }
  puts(text);
  free(text);

  int64_t area;
  if (geometry_area(-1, 4, &area, &message) != 0) {
    printf("refused: %s\n", message);
    free(message);
  }
}
