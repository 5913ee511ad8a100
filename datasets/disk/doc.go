// Package disk writes files whole or not at all, and maps them into memory.
package disk
