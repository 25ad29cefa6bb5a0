"""Prints, as JSON, the layouts that only vgi-python publishes: a few records, and each method's reply."""

import json

from vgi.catalog.attach_option import AttachOptionSpec
from vgi.catalog.secret_type import SecretTypeSpec
from vgi.catalog.setting import SettingSpec
from vgi.protocol import VgiProtocol
from vgi_rpc.rpc import rpc_methods

schemas = {record.__name__: record.ARROW_SCHEMA for record in (AttachOptionSpec, SecretTypeSpec, SettingSpec)}
schemas |= {f"{name}_reply": method.result_schema for name, method in rpc_methods(VgiProtocol).items()}
print(json.dumps({name: schema.serialize().hex().decode() for name, schema in schemas.items()}))
