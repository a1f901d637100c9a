// The binding. nanobind takes any array that speaks DLPack, and the region takes a pointer to either side's memory.
#include "diffuse.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <systole/runtime.h>

#include <climits>
#include <stdexcept>
#include <string>

namespace nb = nanobind;

using Grid = nb::ndarray<float, nb::ndim<2>, nb::c_contig>;

struct SystoleError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

static void diffuseOn(std::uintptr_t stream, const Grid &u, const Grid &spare, int steps) {
  if (u.shape(0) != spare.shape(0) || u.shape(1) != spare.shape(1) || u.size() > INT_MAX)
    throw std::invalid_argument("the grids must have one shape, and fewer than 2^31 cells");
  const nb::gil_scoped_release others;
  systole_set_stream(
      reinterpret_cast<CUstream_st *>(stream)); // NOLINT(performance-no-int-to-ptr): Python has only a number.
  diffuse(u.data(), spare.data(), static_cast<int>(u.shape(0)), static_cast<int>(u.shape(1)), steps);
}

NB_MODULE(_plate, module) {
  const nb::exception<SystoleError> error(module, "SystoleError", PyExc_RuntimeError);
  systole_set_error_handler([](const char *file, int line, const char *message) {
    throw SystoleError(std::string(file) + ":" + std::to_string(line) + ": " + message);
  });
  // A conversion would make a copy, and the result would be lost with it.
  module.def("diffuse", diffuseOn, nb::arg("stream"), nb::arg("u").noconvert(), nb::arg("spare").noconvert(),
             nb::arg("steps"));
}
