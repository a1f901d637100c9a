// Loops over OpenCV's matrices, with its own helpers.
#include "testing.h"

#include <opencv2/core.hpp>

namespace {

void sharpen(const cv::Mat &in, cv::Mat &out) {
#pragma systole
  for (int y = 1; y < in.rows - 1; ++y) {
    const uchar *above = in.ptr<uchar>(y - 1), *row = in.ptr<uchar>(y), *below = in.ptr<uchar>(y + 1);
    uchar *to = out.ptr<uchar>(y);
    for (int x = 3; x < 3 * (in.cols - 1); ++x)
      *to++ = cv::saturate_cast<uchar>(5 * row[x] - row[x - 3] - row[x + 3] - above[x] - below[x]);
  }
}

void contrast(const cv::Mat &in, cv::Mat &out, double alpha, float beta) {
#pragma systole
  for (int y = 0; y < in.rows; ++y)
    for (int x = 0; x < in.cols; ++x)
      for (int c = 0; c < 3; ++c)
        out.at<cv::Vec3b>(y, x)[c] = cv::saturate_cast<uchar>(alpha * in.at<cv::Vec3b>(y, x)[c] + beta);
}

void mix(const cv::Mat_<cv::Vec3b> &in, cv::Mat_<cv::Vec3b> &out) {
#pragma systole
  for (int y = 0; y < in.rows; ++y)
    for (int x = 1; x < in.cols; ++x)
      out(y, x) = cv::Vec3f(in(y, x)) * 0.75f + cv::Vec3f(in(y, x - 1)) * 0.5f;
}

template <int kBorder> void box(const cv::Mat &in, cv::Mat &out) {
#pragma systole
  for (int y = 0; y < in.rows; ++y)
    for (int x = 0; x < in.cols; ++x) {
      float sum = 0;
      for (int dy = -2; dy <= 2; ++dy)
        for (int dx = -2; dx <= 2; ++dx) {
          const int j = cv::borderInterpolate(y + dy, in.rows, kBorder),
                    i = cv::borderInterpolate(x + dx, in.cols, kBorder);
          sum += i < 0 || j < 0 ? 0 : in.at<uchar>(cv::Point(i, j));
        }
      out.at<short>(y, x) = cv::saturate_cast<short>(sum * 7.3f) + cvFloor(sum / 3) - cvCeil(sum / 7);
    }
}

void warp(const cv::Mat &in, cv::Mat &out, int border) {
#pragma systole
  for (int y = 0; y < in.rows; ++y)
    for (int x = 0; x < in.cols; ++x)
      out.at<short>(y, x) = in.at<uchar>(y, cv::borderInterpolate(x + 1, in.cols, border)) -
                            in.at<uchar>(cv::borderInterpolate(y + in.at<uchar>(y, x) - 128, in.rows, border), x);
}

void report(const char *name, const cv::Mat &m) { print_digest(name, m.data, m.total() * m.elemSize()); }

} // namespace

int main() {
  for (const cv::Size size : {cv::Size(150, 21), cv::Size(3, 1), cv::Size(1, 3)}) {
    cv::Mat_<cv::Vec3b> colour(size), other = cv::Mat::zeros(size, CV_8UC3);
    cv::Mat grey(size, CV_8U), sums(size, CV_16S);
    cv::randu(colour, 0, 256), cv::randu(grey, 0, 256);
    sharpen(colour, other), report("sharpened", other);
    contrast(colour, other, 1.5, -20.5f), report("contrast", other);
    mix(colour, other), report("mixed", other);
    for (const auto filter : {box<cv::BORDER_REPLICATE>, box<cv::BORDER_REFLECT>, box<cv::BORDER_REFLECT_101>,
                              box<cv::BORDER_WRAP>, box<cv::BORDER_CONSTANT>})
      filter(grey, sums), report("box", sums);
    for (const int border : {cv::BORDER_WRAP, cv::BORDER_REFLECT, cv::BORDER_REPLICATE, cv::BORDER_REFLECT_101})
      warp(grey, sums, border), report("warped", sums);
  }
}
