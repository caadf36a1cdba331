// How dtypes are ordered and abbreviated. Both follow from their names, so a new one needs nothing here.

// Floats come first, and complex dtypes last. Then wider dtypes come first, and among small floats those with more exponent bits.
function inDtypeOrder(dtypes) {
  const isFloat = (dtype) => Number(dtype.includes("float"));
  const isComplex = (dtype) => Number(dtype.includes("complex"));
  const bits = (dtype) => Number(dtype.match(/\d+/)?.[0] ?? 0);
  const exponentBits = (dtype) => Number(dtype.match(/_e(\d+)/)?.[1] ?? 0);
  return distinct(dtypes).sort((a, b) =>
    isFloat(b) - isFloat(a) || isComplex(a) - isComplex(b) ||
    bits(b) - bits(a) || exponentBits(b) - exponentBits(a) || (a < b ? -1 : 1));
}

// As in "f32", "bf16", "u8" or "e4m3".
const shortDtype = (dtype) =>
  dtype.match(/e\d+m\d+/)?.[0] ?? dtype.replace("complex", "c").replace("float", "f").replace("uint", "u").replace("int", "i");
