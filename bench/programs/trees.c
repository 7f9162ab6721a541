// Tree allocation: builds and walks many short-lived trees while a large one stays alive.
#include <stdio.h>
#include <stdlib.h>

typedef struct Tree { struct Tree *left; long value; struct Tree *right; } Tree;

static Tree *build(long depth, long value) {
  if (depth == 0) return NULL;
  Tree *tree = malloc(sizeof *tree);
  tree->left = build(depth - 1, 2 * value);
  tree->value = value;
  tree->right = build(depth - 1, 2 * value + 1);
  return tree;
}

static long total(const Tree *tree) { return tree ? total(tree->left) + tree->value + total(tree->right) : 0; }

static void release(Tree *tree) {
  if (!tree) return;
  release(tree->left);
  release(tree->right);
  free(tree);
}

int main(int argc, char **argv) {
  long size = argc > 1 ? atol(argv[1]) : 100;
  Tree *kept = build(18, 1);
  for (long depth = 4; depth <= 16; depth += 4) {
    long sum = 0;
    for (long round = 0; round < size << (16 - depth); round++) {
      Tree *tree = build(depth, round);
      sum += total(tree);
      release(tree);
    }
    printf("depth %ld: %ld\n", depth, sum);
  }
  printf("kept: %ld\n", total(kept));
  release(kept);
}
