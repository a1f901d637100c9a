int my_report(int);

template <class MyType, class MyStep> void my_run(MyType *my_u, int my_n, MyStep my_step) {
#pragma systole
  for (int my_t = 0; my_t < 3; ++my_t) {
    MyType my_total = 0;
    for (int my_i = 0; my_i < my_n; ++my_i)
      my_total += my_u[my_i] = my_step(my_u[my_i]);
    my_report(my_total);
  }
}

void my_main(int *my_u, int my_n) {
  my_run(my_u, my_n, [](int my_x) { return my_x + 1; });
  my_run(my_u, my_n, [](int my_x) { return my_x * 2; });
}
