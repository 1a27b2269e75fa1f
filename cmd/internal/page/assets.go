package page

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"time"

	"github.com/inturn-gateway/inturn/lanes/api"
)

//go:embed assets
var assets embed.FS

// serveAsset has a browser ask again on each visit, so a new binary never meets an old script.
func serveAsset(w http.ResponseWriter, r *http.Request) error {
	name := cmp.Or(r.PathValue("name"), "index.html")
	content, err := assets.ReadFile("assets/" + name)
	if err != nil {
		return api.Errorf(http.StatusNotFound, "the review page has no file %.200q; reload the page", name)
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	return nil
}
