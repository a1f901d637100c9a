// A class over std::vector, a function template, a lambda, interleaved channels and a constant table.
// mapping: systolic
#include <algorithm>
#include <vector>

#include "testing.h"

template <class T> class Image {
public:
  Image(int w, int h) : w_(w), h_(h), data_(size_t(w) * h * 3) {
    for (T &value : data_)
      value = T(next_random() % 256);
  }
  int width() const { return w_; }
  int height() const { return h_; }
  T &at(int x, int y, int c) { return data_[(size_t(y) * w_ + x) * 3 + c]; }
  const T &at(int x, int y, int c) const { return data_[(size_t(y) * w_ + x) * 3 + c]; }
  void report() const { print_digest("image", data_.data(), data_.size() * sizeof(T)); }

private:
  int w_, h_;
  std::vector<T> data_;
};

static const float kBinomial[3] = {0.25f, 0.5f, 0.25f};

template <class T> void blur(const Image<T> &in, Image<T> &out) {
  auto pixel = [&](int x, int y, int c) {
    return in.at(std::min(std::max(x, 0), in.width() - 1), std::min(std::max(y, 0), in.height() - 1), c);
  };
#pragma systole
  for (int y = 0; y < in.height(); ++y)
    for (int x = 0; x < in.width(); ++x)
      for (int c = 0; c < 3; ++c) {
        float sum = 0;
        for (int j = 0; j < 3; ++j)
          for (int i = 0; i < 3; ++i)
            sum += kBinomial[j] * kBinomial[i] * pixel(x + i - 1, y + j - 1, c);
        out.at(x, y, c) = static_cast<T>(sum);
      }
}

template <class T> void check(int w, int h) {
  Image<T> in(w, h), out(w, h);
  blur(in, out);
  out.report();
}

int main() { FOR_SIZES(w, h) check<uint8_t>(w, h), check<float>(w, h); }
