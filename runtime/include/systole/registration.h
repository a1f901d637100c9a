// Lets a global's constructor run a region, in whichever order the objects are linked.
//
// nvcc ends each file with a constructor of this name, which registers the file's kernels. Declaring it first gives it
// a priority: just after CUDA's runtime starts, at 150. The kernels then also outlast every static destructor.
#pragma once

#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 114, 177 // Its body is added only for the host compiler.
#endif

[[gnu::constructor(151)]] static void __sti____cudaRegisterAll(); // NOLINT(bugprone-reserved-identifier)

#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif
