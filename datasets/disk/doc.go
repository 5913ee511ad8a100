// Package disk writes files whole or not at all, and finds the folder of cached files.
package disk
