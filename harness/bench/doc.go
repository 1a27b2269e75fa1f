// Package bench holds the benchmarks behind docs/performance.md. They drive the built binary, and
// read its memory from /proc, so they run on Linux only.
//
// INTURN_BENCH_SCALE multiplies the sizes of the scale benchmarks. INTURN_BENCH_DIR names a folder
// in which the long histories are kept from one run to the next.
package bench
