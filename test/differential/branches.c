// switch on data and on a parameter, with fall-through; chains of else-if; a division behind a guard; break.
#include "testing.h"

void thin_edges(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      int at = y * w + x, rival = 0;
      switch (in[at] % 6) {
      case 0:
        rival = in[at - 1];
        break;
      case 1:
      case 2:
        rival = in[at - w];
        break;
      case 3:
        rival = in[at + w + 1] / 2;
        // fall through
      case 4:
        rival += in[at + w - 1] / 2;
        break;
      default:
        continue;
      }
      out[at] = in[at] >= rival ? in[at] : 0;
    }
}

typedef enum { FORWARD, BACKWARD, CENTRAL } Scheme;

void derivative(const float *in, float *out, int w, int h, Scheme scheme) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 1; x < w - 1; x++)
      switch (scheme) {
      case FORWARD:
        out[y * w + x] = in[y * w + x + 1] - in[y * w + x];
        break;
      case BACKWARD:
        out[y * w + x] = in[y * w + x] - in[y * w + x - 1];
        break;
      case CENTRAL:
        out[y * w + x] = (in[y * w + x + 1] - in[y * w + x - 1]) / 2;
        break;
      }
}

void guarded_ratio(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 1; y < h; y++)
    for (int x = 1; x < w; x++) {
      int a = in[y * w + x], b = in[y * w + x - 1] & 3, c = in[(y - 1) * w + x] & 7;
      if (b != 0 && a / b > 100)
        out[y * w + x] = a / b;
      else if (!c || a % c == 0)
        out[y * w + x] = 1;
      else if (a > 30)
        out[y * w + x] = a % c;
    }
}

void bright_run(const uint8_t *in, uint8_t *out, int w, int h) {
#pragma systole
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w - 4; x++) {
      int length;
      for (length = 0; length < 5; length++)
        if (in[y * w + x + length] < 80)
          break;
      out[y * w + x] = length;
    }
}

int main(void) {
  REPORT_FILTER(thin_edges, random_bytes);
  for (int scheme = FORWARD; scheme <= CENTRAL; scheme++)
    REPORT_FILTER(derivative, random_floats, (Scheme)scheme);
  REPORT_FILTER(guarded_ratio, random_bytes);
  REPORT_FILTER(bright_run, random_bytes);
}
