#include <stdint.h>
extern "C" int systole_serve_trials(const char *, void **);
extern "C" __attribute__((weak)) int systole_tuned_filter_19b9fd366a8f3d4a(void *a0, void *a1, int a2, int a3) {
  void *arguments[] = {&a0, &a1, &a2, &a3, nullptr};
  return systole_serve_trials("filter_19b9fd366a8f3d4a", arguments);
}
extern "C" __attribute__((weak)) int systole_tuned_plate_3c20dd9113ea6c52(void *a0, void *a1, int a2, int a3, int a4) {
  void *arguments[] = {&a0, &a1, &a2, &a3, &a4, nullptr};
  return systole_serve_trials("plate_3c20dd9113ea6c52", arguments);
}
extern "C" __attribute__((weak)) int systole_tuned_staggered_fe1e895a7feec02b(int a0, int a1, void *a2, int a3,
                                                                              void *a4, void *a5) {
  void *arguments[] = {&a0, &a1, &a2, &a3, &a4, &a5, nullptr};
  return systole_serve_trials("staggered_fe1e895a7feec02b", arguments);
}
extern "C" __attribute__((weak)) int systole_tuned_volume_cb1f176aabd41472(void *a0, void *a1, int a2, int a3) {
  void *arguments[] = {&a0, &a1, &a2, &a3, nullptr};
  return systole_serve_trials("volume_cb1f176aabd41472", arguments);
}
