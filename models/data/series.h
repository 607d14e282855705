#pragma once

// Statistics of a quantity over evenly spaced times. Each is finite for any finite values, and
// steady when they are constant.

#include <vector>

namespace paraph {

using Series = std::vector<double>;  // Never empty.

double mean(const Series& values);
double deviation(const Series& values);
double root_mean_square(const Series& values);
double skewness(const Series& values);
double correlation(const Series& a, const Series& b);
double quantile(Series values, double share);
double share_above(const Series& values, double level);

// Of one of `parts` equal stretches, from 0.
double mean_of_part(const Series& values, int part, int parts);

// When a quantity that is never negative has its centre of mass, from 0 to 1.
double centre_in_time(const Series& values);

// How often it turns back by more than `swing`, so that noise does not count.
int count_turns(const Series& values, double swing);

}  // namespace paraph
