package journal

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// leastCompressed is the size from which an entry's JSON is stored as a zstd frame.
const leastCompressed = 4 << 10

// frameMagic begins every zstd frame, and no JSON.
var frameMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}

var compressor = sync.OnceValue(func() *zstd.Encoder {
	encoder, err := zstd.NewWriter(nil,
		zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithWindowSize(1<<20),
		// An image in base64 repeats nothing, but still shrinks by a quarter.
		zstd.WithAllLitEntropyCompression(true))
	if err != nil {
		panic(err) // Only an option can be wrong.
	}
	return encoder
})

var decompressor = sync.OnceValue(func() *zstd.Decoder {
	// No store takes a larger entry, so a frame that says otherwise is damaged.
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(1<<30))
	if err != nil {
		panic(err)
	}
	return decoder
})

// join returns an entry as it is stored, from its prefix and the parts of its JSON.
func join(prefix string, parts ...[]byte) []byte {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	entry := append(make([]byte, 0, len(prefix)+size), prefix...)
	if size >= leastCompressed && len(parts) == 1 {
		return compressor().EncodeAll(parts[0], entry)
	}
	for _, part := range parts {
		entry = append(entry, part...)
	}
	if size >= leastCompressed {
		return join(prefix, entry[len(prefix):])
	}
	return entry
}

// dataOf returns the JSON that [join] has stored.
func dataOf(stored []byte) ([]byte, error) {
	if !bytes.HasPrefix(stored, frameMagic) {
		return stored, nil
	}
	return decompressor().DecodeAll(stored, nil)
}
