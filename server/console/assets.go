package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"
)

//go:embed assets
var assets embed.FS

// assetURLs change with the content, so a browser may keep an asset for ever.
var assetURLs = func() map[string]string {
	urls := map[string]string{}
	files, _ := assets.ReadDir("assets") // they are compiled in
	for _, file := range files {
		content, _ := assets.ReadFile("assets/" + file.Name())
		urls[file.Name()] = fmt.Sprintf("/assets/%s?%.6x", file.Name(), sha256.Sum256(content))
	}
	return urls
}()

func serveAsset(g *gin.Context) {
	name := g.Param("name")
	if assetURLs[name] == g.Request.URL.RequestURI() { // else the page came from a server of another version
		g.Header("Cache-Control", "public, max-age=31536000, immutable")
	}
	g.Header("X-Content-Type-Options", "nosniff")
	http.ServeFileFS(g.Writer, g.Request, assets, "assets/"+name)
}
