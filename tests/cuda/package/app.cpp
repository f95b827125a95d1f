#include <cstdio>
#include <forgery/backend/devices.hpp>

int main() try { std::puts(forgery::open_device("cuda")->name().c_str()); } catch (const std::exception& error) {
  std::puts(error.what());
}
