// Package cluster tests three real inturn serve processes, joined by links that the tests can cut.
package cluster
