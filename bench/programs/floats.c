// Floats: the Mandelbrot set, a spectral norm and an orbit kept in a record.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { double x, y, vx, vy; } Body;

static long escape_time(double cx, double cy) {
  double x = 0, y = 0;
  long steps = 0;
  for (; steps < 200 && x * x + y * y <= 4; steps++) {
    double next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  return steps;
}

static long mandelbrot(long side) {
  long total = 0;
  for (long row = 0; row < side; row++)
    for (long column = 0; column < side; column++)
      total += escape_time(3.0 * column / side - 2, 2.0 * row / side - 1);
  return total;
}

static double entry(long i, long j) { return 1.0 / ((i + j) * (i + j + 1) / 2 + i + 1); }

static void times(const double *v, double *out, long n) {
  for (long i = 0; i < n; i++) {
    double sum = 0;
    for (long j = 0; j < n; j++) sum += entry(i, j) * v[j];
    out[i] = sum;
  }
}

static void times_transposed(const double *v, double *out, long n) {
  for (long i = 0; i < n; i++) {
    double sum = 0;
    for (long j = 0; j < n; j++) sum += entry(j, i) * v[j];
    out[i] = sum;
  }
}

static double dot(const double *a, const double *b, long n) {
  double sum = 0;
  for (long i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

static double spectral_norm(long n) {
  double *u = malloc(3 * n * sizeof *u), *v = u + n, *between = v + n;
  for (long i = 0; i < n; i++) u[i] = 1;
  for (int round = 0; round < 10; round++) {
    times(u, between, n);
    times_transposed(between, v, n);
    times(v, between, n);
    times_transposed(between, u, n);
  }
  double norm = sqrt(dot(u, v, n) / dot(v, v, n));
  free(u);
  return norm;
}

static Body advance(Body body, double dt) {
  double squared = body.x * body.x + body.y * body.y;
  double pull = dt / (squared * sqrt(squared));
  double vx = body.vx - body.x * pull, vy = body.vy - body.y * pull;
  return (Body){body.x + vx * dt, body.y + vy * dt, vx, vy};
}

static double orbit(long steps) {
  Body body = {1, 0, 0, 1.1};
  for (long step = 0; step < steps; step++) body = advance(body, 0.001);
  return body.x;
}

int main(int argc, char **argv) {
  long size = argc > 1 ? atol(argv[1]) : 100;
  printf("mandelbrot %ld\n", mandelbrot(size * 10));
  printf("norm %.9f\n", spectral_norm(size * 15));
  printf("orbit %.6f\n", orbit(size * 50000));
}
