package linux

import "encoding/binary"

// ByteOrder is how a machine stores numbers, which shows in its tables of sockets and records of logins.
type ByteOrder bool

// Of the machines in use, s390x is big-endian.
const (
	LittleEndian ByteOrder = false
	BigEndian    ByteOrder = true
)

// NativeOrder is that of the machine that runs this program.
func NativeOrder() ByteOrder { return binary.NativeEndian.Uint16([]byte{0, 1}) == 1 }

func (o ByteOrder) codec() binary.ByteOrder {
	if o == BigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}
