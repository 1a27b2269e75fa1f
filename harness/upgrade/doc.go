// Package upgrade holds the tests that start this build on data folders of earlier ones.
//
// The folders in testdata were written by the first release's binary. To make them again, or to see
// that it refuses an upgraded folder, name that binary:
//
//	INTURN_RELEASED_BIN=/path/to/inturn go test ./harness/upgrade -make
//
// The exception is format2.zip, from the first build with the final format 2. Never make it again. To
// keep a folder of a later format, run:
//
//	go test ./harness/upgrade -run Keep -keep format3
package upgrade
