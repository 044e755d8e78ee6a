package cli

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/media"
)

var pictureTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

func attachImage(path string, data []byte) (legion.MessageOption, error) {
	mediaType := http.DetectContentType(data)
	if !slices.Contains(pictureTypes, mediaType) {
		return nil, usagef("%s is not a picture: use PNG, JPEG, GIF or WebP", path)
	}
	return legion.Images(agent.Image{MediaType: mediaType, Data: data}), nil
}

// attachFile takes a PDF, a picture or text, whatever the file is called.
func attachFile(path string, data []byte) (legion.MessageOption, error) {
	file := agent.File{Name: filepath.Base(path), MediaType: "text/plain", Data: data}
	switch mediaType := http.DetectContentType(data); {
	case slices.Contains(pictureTypes, mediaType):
		return attachImage(path, data)
	case mediaType == media.PDF, strings.EqualFold(filepath.Ext(path), ".pdf"):
		file.MediaType = media.PDF
	}
	files, err := media.Clean([]agent.File{file})
	if err != nil {
		return nil, usagef("%s is neither a PDF nor text in UTF-8: "+
			"export it as a PDF, or save it with the encoding UTF-8", path)
	}
	return legion.Files(files...), nil
}

// attacher turns the content of a file into an attachment.
type attacher func(path string, data []byte) (legion.MessageOption, error)

// attachAll reads the files of a flag.
func attachAll(flag string, paths []string, limit int, attach attacher) ([]legion.MessageOption, error) {
	var options []legion.MessageOption
	for _, path := range paths {
		data, err := readFile(path, limit)
		if err != nil {
			return nil, usagef("%s: %w", flag, err)
		}
		option, err := attach(path, data)
		if err != nil {
			return nil, usagef("%s: %w", flag, err)
		}
		options = append(options, option)
	}
	return options, nil
}

func readFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAtMost(file, path, limit)
}

func readAtMost(r io.Reader, name string, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, usagef("%s is over the limit of %d bytes", name, limit)
	}
	return data, err
}
