//go:build pins

// Package pins keeps in go.mod what only generated code imports.
package pins

import _ "github.com/oapi-codegen/runtime"
