package packed

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func TestOnlyLongValuesArePacked(t *testing.T) {
	short := []byte(`{"log":"` + strings.Repeat("a", 500) + `"}`)
	if got := Pack(short); !bytes.Equal(got, short) {
		t.Errorf("a short value became %q", got)
	}
	long := []byte(`{"log":"` + strings.Repeat("a line of a log ", 5000) + `"}`)
	if got := Pack(long); len(got) > len(long)/20 {
		t.Errorf("%d bytes became %d", len(long), len(got))
	}
}

func TestADamagedValueIsAnError(t *testing.T) {
	value := Pack([]byte(`"` + strings.Repeat("a line of a log ", 5000) + `"`))
	value[len(value)/2] ^= 1
	if plain, err := Unpack(value); err == nil {
		t.Errorf("it unpacked to %d bytes", len(plain))
	}
}

func FuzzJSONComesBackAsItWas(f *testing.F) {
	f.Add("", uint16(0))
	f.Add("(\xb5/\xfd", uint16(1000))
	f.Fuzz(func(t *testing.T, text string, times uint16) {
		plain, _ := json.Marshal(strings.Repeat(text, int(times)))
		got, err := Unpack(Pack(plain))
		if err != nil || !bytes.Equal(got, plain) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
