// A window function: moving_average(x) OVER (ORDER BY t ROWS 2 PRECEDING).
#include <pintail/pintail.h>

#include <numeric>

using namespace pintail;

double moving_average(Frame<double> frame) {
  return std::accumulate(frame.begin(), frame.end(), 0.0) / static_cast<double>(frame.size());
}

PINTAIL_CATALOG(arkflow) {
  arkflow.window("moving_average", moving_average, arg("value").doc("The numbers to average"),
                 doc("The mean of each row's frame"));
}
