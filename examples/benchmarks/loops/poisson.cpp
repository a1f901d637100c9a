// The 19-point Poisson stencil in REAL: the 3 x 3 x 3 box without its corners. The border is untouched.

#define AT(dz, dy, dx) in[((z + (dz)) * ny + y + (dy)) * nx + x + (dx)]

void poisson(const REAL *in, REAL *out, int nx, int ny, int nz, const REAL *c) {
#pragma systole
  for (int z = 1; z < nz - 1; ++z)
    for (int y = 1; y < ny - 1; ++y)
      for (int x = 1; x < nx - 1; ++x)
        out[(z * ny + y) * nx + x] =
            c[0] * AT(-1, -1, 0) + c[1] * AT(-1, 0, -1) + c[2] * AT(-1, 0, 0) + c[3] * AT(-1, 0, 1) +
            c[4] * AT(-1, 1, 0) + c[5] * AT(0, -1, -1) + c[6] * AT(0, -1, 0) + c[7] * AT(0, -1, 1) +
            c[8] * AT(0, 0, -1) + c[9] * AT(0, 0, 0) + c[10] * AT(0, 0, 1) + c[11] * AT(0, 1, -1) +
            c[12] * AT(0, 1, 0) + c[13] * AT(0, 1, 1) + c[14] * AT(1, -1, 0) + c[15] * AT(1, 0, -1) +
            c[16] * AT(1, 0, 0) + c[17] * AT(1, 0, 1) + c[18] * AT(1, 1, 0);
}
