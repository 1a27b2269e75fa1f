// Package upgrade holds the tests that start this build on data folders of the first release.
//
// The folders in testdata were written by that release's binary. To make them again, or to see that
// it refuses an upgraded folder, name that binary:
//
//	INTURN_RELEASED_BIN=/path/to/inturn go test ./harness/upgrade -make
package upgrade
