// Eigen's small fixed-size arithmetic, some of which it does on SIMD vectors.
#include "testing.h"

#include <Eigen/Dense>
#include <vector>

namespace {

constexpr int kWidth = 70, kHeight = 9, kCells = kWidth * kHeight;

void filter(const Eigen::MatrixXf &in, Eigen::MatrixXf &out, const Eigen::Matrix3f &weights) {
#pragma systole
  for (int j = 1; j < in.cols() - 1; ++j)
    for (int i = 1; i < in.rows() - 1; ++i)
      out(i, j) = in.block<3, 3>(i - 1, j - 1).cwiseProduct(weights).sum() - in(i, j);
}

void normals(const Eigen::Vector3f *p, Eigen::Vector3f *n, const Eigen::Matrix3f &turn, int w, int h) {
#pragma systole
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const Eigen::Vector3f east = p[y * w + x + 1] - p[y * w + x - 1], south = p[(y + 1) * w + x] - p[(y - 1) * w + x];
      n[y * w + x] = turn * east.cross(south).normalized();
    }
}

void colours(const std::vector<Eigen::Vector4f> &in, std::vector<Eigen::Vector4f> &out, int n) {
#pragma systole
  for (int x = 1; x < n - 1; ++x)
    out[x] = (in[x - 1] - in[x].dot(in[x + 1]) * in[x + 1]).cwiseAbs().cwiseMin(in[x]) / in[x].norm();
}

void flow(const double *u, double *out, int n) {
#pragma systole
  for (int x = 1; x < n - 1; ++x) {
    Eigen::Matrix2d tensor;
    tensor << u[x], u[x - 1], u[x + 1], 2;
    out[x] = (tensor.inverse() * Eigen::Vector2d(u[x], 1)).norm() + (tensor * tensor).determinant();
  }
}

} // namespace

int main() {
  const Eigen::Matrix3f weights = Eigen::Matrix3f::Random();
  Eigen::MatrixXf in = Eigen::MatrixXf::Random(kWidth, kHeight), out = in;
  filter(in, out, weights);
  print_digest("filtered", out.data(), kCells * sizeof(float));

  std::vector<Eigen::Vector3f> points(kCells);
  std::vector<Eigen::Vector4f> pixels(kCells);
  for (int i = 0; i < kCells; ++i)
    points[i].setRandom(), pixels[i].setRandom();
  auto directions = points;
  normals(points.data(), directions.data(), weights, kWidth, kHeight);
  print_digest("normals", directions.data(), kCells * sizeof points[0]);
  auto mixed = pixels;
  colours(pixels, mixed, kCells);
  print_digest("colours", mixed.data(), kCells * sizeof pixels[0]);

  Eigen::VectorXd u = Eigen::VectorXd::Random(kCells), speed = u;
  flow(u.data(), speed.data(), kCells);
  print_digest("flow", speed.data(), kCells * sizeof(double));
}
