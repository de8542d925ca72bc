// What a whole program needs of the simulator: device memory, and launches.
//
// The vendor's compiler includes much of the standard library in every program, and so does this.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "ascend_sim/launch.h"
