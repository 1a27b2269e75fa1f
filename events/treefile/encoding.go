package treefile

import (
	"encoding/binary"
	"hash/crc32"
)

// The header is at the start of page 0, within one sector, so that it is written whole or not at all:
//
//	magic ‖ pointer to the root ‖ pointer to the free list ‖ number of pages ‖ checksum of all that
//
// A node is 1 for a leaf or 0 for a branch, and then its entries:
//
//	length ‖ key ‖ length ‖ value    in a leaf
//	length ‖ key ‖ pointer           in a branch
//
// Lengths are varints. Other numbers take four bytes, big-endian.
const (
	magic       = "inturn tree v1\n"
	pointerSize = 12
	headerSize  = len(magic) + 2*pointerSize + 4 + crc32.Size
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(b []byte) uint32 { return crc32.Checksum(b, castagnoli) }

// pointer says where some bytes start, how many they are and what their checksum is.
type pointer struct{ page, size, sum uint32 }

func (p pointer) appendTo(b []byte) []byte {
	for _, n := range [...]uint32{p.page, p.size, p.sum} {
		b = binary.BigEndian.AppendUint32(b, n)
	}
	return b
}

func decodePointer(b []byte) pointer {
	return pointer{binary.BigEndian.Uint32(b), binary.BigEndian.Uint32(b[4:]), binary.BigEndian.Uint32(b[8:])}
}

func encodeHeader(root pointer, s *space) []byte {
	b := binary.BigEndian.AppendUint32(s.list.appendTo(root.appendTo([]byte(magic))), s.end)
	return binary.BigEndian.AppendUint32(b, checksum(b))
}

func decodeHeader(b []byte) (root pointer, _ space) {
	b = b[len(magic):]
	return decodePointer(b), space{list: decodePointer(b[pointerSize:]), end: binary.BigEndian.Uint32(b[2*pointerSize:])}
}

func (n *node) appendTo(b []byte) []byte {
	if n.leaf {
		b = append(b, 1)
	} else {
		b = append(b, 0)
	}
	for i := range n.entries {
		e := &n.entries[i]
		if b = appendField(b, e.key); n.leaf {
			b = appendField(b, e.value)
		} else {
			b = e.stored.appendTo(b)
		}
	}
	return b
}

// decodeNode trusts b, which has passed its checksum.
func decodeNode(b []byte) *node {
	n := &node{leaf: b[0] == 1, entries: make([]entry, 0, 64)}
	for rest := b[1:]; len(rest) > 0; {
		var e entry
		if e.key, rest = cutField(rest); n.leaf {
			e.value, rest = cutField(rest)
		} else {
			e.stored, rest = decodePointer(rest), rest[pointerSize:]
		}
		n.entries = append(n.entries, e)
	}
	return n
}

func appendField(b, field []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(field))), field...)
}

func cutField(b []byte) (field, rest []byte) {
	length, size := binary.Uvarint(b)
	b = b[size:]
	return b[:length:length], b[length:]
}
