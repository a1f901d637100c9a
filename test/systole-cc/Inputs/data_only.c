int main(void) {
  static float a[4];
#pragma systole data(a[0 : 4])
  {
#pragma systole update device(a[1 : 1])
  }
}
