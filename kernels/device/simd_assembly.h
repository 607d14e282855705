// Two places where the CPU's kernels must overrule the compiler.
#pragma once

// Adds the products of pairs of 16-bit integers to 32-bit sums. With the intrinsic, GCC 12 copies
// the sums between registers at every step. A macro takes its caller's instruction set.
#define PARAPH_ADD_PAIR_PRODUCTS(sums, left, right) \
  asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(left), "v"(right))

// Stops the compiler from hoisting a list out of a loop. It does not fit the registers, so that
// would only copy it, and stores are what a transform waits for.
#define PARAPH_READ_IN_PLACE(list) asm("" : "+m"(list))
