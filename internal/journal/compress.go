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

// appendData appends an entry's JSON as it is stored.
func appendData(entry, data []byte) []byte {
	if len(data) < leastCompressed {
		return append(entry, data...)
	}
	return compressor().EncodeAll(data, entry)
}

// dataOf is the reverse of [appendData].
func dataOf(stored []byte) ([]byte, error) {
	if !bytes.HasPrefix(stored, frameMagic) {
		return stored, nil
	}
	return decompressor().DecodeAll(stored, nil)
}
