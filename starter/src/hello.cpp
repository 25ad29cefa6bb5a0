#include <pintail/pintail.h>

namespace {

void greet(pintail::Text& out, std::string_view name) { out << "Hello, " << name << '!'; }

struct Step {
  std::int64_t n;
};

pintail::Generator<Step> countdown(std::int64_t start) {
  for (std::int64_t n = start; n > 0; --n) co_yield {n};
}

}  // namespace

PINTAIL_CATALOG(hello) {
  hello.scalar("greet", greet, pintail::arg("name"), pintail::doc("Greets by name"));
  hello.table("countdown", countdown, pintail::arg("start").min(0), pintail::doc("Counts down to 1"));
}
