package region

import "encoding/binary"

// decodeTruncatedLZ4 decodes the intact prefix of a truncated LZ4 frame, up to about maxBytes. It follows the LZ4 frame and block
// format descriptions.
func decodeTruncatedLZ4(frame []byte, maxBytes int) (out []byte) {
	const (
		magic, minHeaderSize                               = 0x184d2204, 7
		dictionaryFlag, contentSizeFlag, blockChecksumFlag = 1 << 0, 1 << 3, 1 << 4
		uncompressedFlag                                   = 1 << 31
	)
	if len(frame) < minHeaderSize || binary.LittleEndian.Uint32(frame) != magic {
		return nil
	}
	flags := frame[4]
	getOptionalSize := func(flag byte, size int) int {
		if flags&flag == 0 {
			return 0
		}
		return size
	}
	offset := minHeaderSize + getOptionalSize(contentSizeFlag, 8) + getOptionalSize(dictionaryFlag, 4)
	for ok := true; ok && offset+4 <= len(frame); {
		blockHeader := binary.LittleEndian.Uint32(frame[offset:])
		block := frame[offset+4:]
		block = block[:min(len(block), int(blockHeader&^uncompressedFlag))]
		if blockHeader&uncompressedFlag != 0 {
			out = append(out, block...)
		} else {
			out, ok = appendLZ4Block(out, block, maxBytes)
		}
		ok = ok && blockHeader != 0
		offset += 4 + len(block) + getOptionalSize(blockChecksumFlag, 4)
	}
	return out
}

func appendLZ4Block(out, block []byte, maxBytes int) (_ []byte, ok bool) {
	const minMatchLength = 4
	for len(block) > 0 {
		token := block[0]
		literalCount, rest := readLZ4Length(token>>4, block[1:])
		literalCount = min(literalCount, len(rest))
		out, rest = append(out, rest[:literalCount]...), rest[literalCount:]
		if len(rest) < 2 {
			break
		}
		distance := int(binary.LittleEndian.Uint16(rest))
		var matchLength int
		matchLength, block = readLZ4Length(token&15, rest[2:])
		if distance == 0 || distance > len(out) || len(out)+matchLength > maxBytes {
			return out, false
		}
		for range matchLength + minMatchLength {
			out = append(out, out[len(out)-distance])
		}
	}
	return out, true
}

// readLZ4Length reads a length that starts in one nibble of a token and may continue in data.
func readLZ4Length(nibble byte, data []byte) (length int, rest []byte) {
	length = int(nibble)
	for hasMore := nibble == 15; hasMore && len(data) > 0; data = data[1:] {
		length += int(data[0])
		hasMore = data[0] == 255
	}
	return length, data
}
