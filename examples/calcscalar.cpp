// A scalar function: one value for each row.
//
//   ATTACH 'calc' (TYPE vgi, LOCATION './calcscalar');
//   SELECT calc.double(21);
#include <pintail/pintail.h>

using namespace pintail;

PINTAIL_CATALOG(calc) {
  calc.scalar(
      "double", [](std::int64_t n) { return checked_add(n, n); }, arg("n").doc("The number to double"),
      doc("Doubles a BIGINT"), example("SELECT calc.double(21)", "Double the number 21", "42"));
}
