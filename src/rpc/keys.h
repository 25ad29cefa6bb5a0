// The keys that the RPC layer reserves in a batch's metadata.
#pragma once

namespace pintail::rpc::key {

constexpr const char* method = "vgi_rpc.method";
constexpr const char* request_version = "vgi_rpc.request_version";
constexpr const char* server_id = "vgi_rpc.server_id";
constexpr const char* protocol = "vgi_rpc.protocol";
constexpr const char* protocol_version = "vgi_rpc.protocol_version";
constexpr const char* protocol_versions = "vgi_rpc.protocol_versions";
constexpr const char* client_protocol_versions = "vgi_rpc.protocol_versions_client";
constexpr const char* cancel = "vgi_rpc.cancel";
constexpr const char* location = "vgi_rpc.location";
constexpr const char* parent_row = "vgi_rpc.parent_row#b64";

constexpr const char* log_level = "vgi_rpc.log_level";
constexpr const char* log_message = "vgi_rpc.log_message";
constexpr const char* log_extra = "vgi_rpc.log_extra";
constexpr const char* error_kind = "vgi_rpc.error_kind";
constexpr const char* error_code = "vgi_rpc.error_code";
constexpr const char* error_details = "vgi_rpc.error_details";

constexpr const char* shm_supported = "vgi_rpc.transport.shm";
constexpr const char* shm_name = "vgi_rpc.shm_segment_name";
constexpr const char* shm_offset = "vgi_rpc.shm_offset";
constexpr const char* shm_length = "vgi_rpc.shm_length";

}  // namespace pintail::rpc::key
