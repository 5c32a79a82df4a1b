// Package e2e tests the built binary with real coding agents and the official
// SDKs, against scripted providers. Run it with e2e/run, which installs them.
package e2e
