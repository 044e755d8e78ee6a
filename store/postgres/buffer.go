package postgres

import (
	"context"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// maxKeptBuffer bounds the buffers that outlast their statement.
const maxKeptBuffer = 1 << 20

// argumentBuffer holds the encoded arguments of a statement.
type argumentBuffer struct{ bytes []byte }

var argumentBuffers = sync.Pool{New: func() any { return new(argumentBuffer) }}

func takeBuffer() *argumentBuffer { return argumentBuffers.Get().(*argumentBuffer) }

func (b *argumentBuffer) release() {
	if cap(b.bytes) <= maxKeptBuffer {
		argumentBuffers.Put(b)
	}
}

// encode returns args in the binary format. The values are valid until release.
func (b *argumentBuffer) encode(types *pgtype.Map, oids []uint32, args []any) ([][]byte, error) {
	// Growing the buffer on the way would copy the bodies again.
	if room := roomFor(args); room > cap(b.bytes) {
		b.bytes = make([]byte, room)
	}
	b.bytes = b.bytes[:0]
	values := make([][]byte, len(args))
	for i, arg := range args {
		if raw, isBytes := arg.([]byte); isBytes && oids[i] == pgtype.ByteaOID {
			values[i] = raw
			continue
		}
		encoded, err := types.Encode(oids[i], pgx.BinaryFormatCode, arg, b.bytes)
		if err != nil {
			return nil, err
		}
		if encoded != nil {
			values[i] = encoded[len(b.bytes):]
			b.bytes = encoded
		}
	}
	return values, nil
}

// roomFor estimates the encoded size of args. It is never zero, since Encode takes a nil result for NULL.
func roomFor(args []any) int {
	const perStatement, perBody = 4096, 256
	room := perStatement
	for _, arg := range args {
		if bodies, isBodies := arg.([][]byte); isBodies {
			room += sizeOf(bodies) + perBody*len(bodies)
		}
	}
	return room
}

func sizeOf(values [][]byte) (size int) {
	for _, value := range values {
		size += len(value)
	}
	return size
}

// selectWideRow has more columns than any other statement.
var selectWideRow = `SELECT NULL` + strings.Repeat(`, NULL`, 63)

// dropReadBuffer keeps an idle connection from holding on to a large row. pgx frees its buffer only at the next
// read, and remembers each column until another row has one in that place.
func dropReadBuffer(ctx context.Context, conn *pgx.Conn) {
	_, _ = conn.PgConn().Exec(ctx, selectWideRow).ReadAll() // If this fails, the next use of the connection says why.
}
