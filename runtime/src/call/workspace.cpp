#include "state.h"
#include "transfer.h"

namespace systole {

Workspace::Workspace(Call &call, Index bytes, bool zeroed) : call_(call.state_) {
  detail::DeviceBuffer buffer(call_->site, "a workspace", bytes);
  memory_ = buffer.get();
  if (zeroed && bytes > 0)
    detail::checkCuda(call_->site, cudaMemsetAsync(memory_, 0, bytes, systole_get_stream()), "clear", "a workspace");
  call_->workspaces.push_back(std::move(buffer));
}

int Workspace::firstInt() const {
  int value = 0;
  detail::fetch(call_->site, "a workspace", &value, memory_, sizeof value);
  return value;
}

bool Call::mayWait() const { return !detail::isCapturing(state_->site); }

Workspace::~Workspace() { call_->workspaces.pop_back(); }

} // namespace systole
