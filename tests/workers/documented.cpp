// A catalog that declares everything for which vgi-lint has a warning.
#include <pintail/pintail.h>

using namespace pintail;

PINTAIL_CATALOG(documented) {
  documented.doc("Converts measurements between imperial units of length");
  documented.tag("vgi.title", "Lengths");
  documented.tag("vgi.keywords", R"(["length", "conversion"])");
  documented.tag("vgi.source_url", "https://example.com/lengths");
  documented.tag("vgi.doc_llm",
                 "Use this catalog when a table stores distances in one imperial unit and a report needs another. It "
                 "works on single numbers, keeps fractions, and gives NULL for NULL. It has no metric units, and no "
                 "tables of its own, so apply it to the columns of the caller's data. Nothing is rounded, and "
                 "negative distances are converted like any other.");
  documented.tag("vgi.doc_md",
                 "## Lengths\n\nSurveys and building plans often mix imperial units within one data set. These "
                 "conversions bring such columns to a common unit before they are summed or compared.\n\n## Precision"
                 "\n\nEvery factor is a whole number, so a result is as exact as its input. Round it afterwards if a "
                 "report needs that.");

  Namespace main = documented.schema("main");
  main.doc("Conversions from larger units to smaller ones");
  main.tag("domain", "measurement");
  main.tag("vgi.title", "Conversions");
  main.tag("vgi.keywords", R"(["feet", "inches"])");
  main.tag("vgi.categories", R"([{"name": "imperial", "description": "Between imperial units"}])");
  main.tag("vgi.example_queries", R"j([{"description": "Half a foot", "sql": "SELECT documented.main.inches(0.5)"}])j");
  main.tag("vgi.doc_llm",
           "Each function here takes one distance and returns it in a smaller unit, and is named after that unit. "
           "Choose by the unit that the answer should have, and pass a column or a constant.");
  main.tag("vgi.doc_md",
           "## Conversions\n\nA function is named after the unit of its result, and its argument after the unit that "
           "it expects.\n\nAll of them are pure, so the engine may fold a call on a constant.");

  documented.scalar(
      "inches", [](double feet) { return 12 * feet; }, pure, arg("feet").doc("The length to convert"),
      doc("Converts feet to inches"), tag("vgi.category", "imperial"),
      tag("vgi.doc_llm",
          "Multiplies a length by twelve. Use it when the data is in feet and the answer must be finer."),
      tag("vgi.doc_md", "Returns the same distance in **inches**, with any fraction kept and nothing rounded."),
      example("SELECT documented.main.inches(3)", "Find how many inches are in 3 feet", "36.0"));
}
