package helm_test

import (
	"testing"

	"github.com/unjam/unjam/internal/lab/labtest"
)

func TestMain(m *testing.M) { labtest.Main(m) }
