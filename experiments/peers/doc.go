// Command peers times whole training steps against PyTorch and JAX, on the same cores.
//
//	go run ./experiments/peers --python PATH [--yardstick FILE] [NAME ...] [key=value ...]
//
// It exports a model's weights and one batch. A peer must reproduce the loss, the gradient and the
// loss after the update before it is timed. docs/peers.md has the method.
package main
