#include <pintail/serve.h>

PINTAIL_START_EARLY;

int main(int argc, char** argv) { return pintail::serve(argc, argv); }
