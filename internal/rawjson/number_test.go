package rawjson

import (
	"math/big"
	"slices"
	"testing"
)

func TestNumbersCompareAsExactFractionsDo(t *testing.T) {
	numbers := []string{
		"0", "-0", "0.0e5", "1", "1.0", "10e-1", "0.01E+2", "-1", "-1.5", "-10", "9", "10", "100.01", "0.1", "0.09",
		"9007199254740992", "9007199254740993", "9.007199254740993e15", "1e400", "-1e400", "1e-400",
	}
	for _, a := range numbers {
		for _, b := range numbers {
			x, _ := new(big.Rat).SetString(a)
			y, _ := new(big.Rat).SetString(b)
			if got := CompareNumbers(a, b); got != x.Cmp(y) {
				t.Errorf("%s against %s gives %d", a, b, got)
			}
		}
	}
}

func TestNumbersPassesOverStrings(t *testing.T) {
	got := slices.Collect(Numbers([]byte(`{"1\"2":[-3.5e+7,true,"4\\",5],"open\`)))
	if want := []string{"-3.5e+7", "5"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
