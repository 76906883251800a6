"""Records what GitHub's OpenAPI description says of the operations that jtriage uses.

    npm pack @octokit/openapi && tar xzf octokit-openapi-*.tgz
    python tools/github_api.py package/generated/api.github.com.json

Only names, types and statuses are kept. tests/forums/test_github_api.py replays them.
"""

import json
import sys
from pathlib import Path
from typing import Any

RECORD = Path(__file__).resolve().parent.parent / "tests/forums/github-api.json"
OPERATIONS = (
    "users/get-authenticated",
    "repos/get",
    "issues/list-for-repo",
    "issues/get",
    "issues/list-comments",
    "issues/create-comment",
    "issues/update-comment",
    "reactions/list-for-issue",
    "reactions/create-for-issue",
    "reactions/list-for-issue-comment",
    "reactions/create-for-issue-comment",
)
#: Deeper than an answer's own fields, only these objects are described.
OPENED = ("user", "minimized", "errors")


class Description:
    def __init__(self, document: dict[str, Any]) -> None:
        self._document = document
        self.schemas: dict[str, Any] = {}

    def facts(self) -> dict[str, Any]:
        operations = {
            operation["operationId"]: {"method": method.upper(), "path": path, **self._operation(operation)}
            for path, methods in self._document["paths"].items()
            for method, operation in methods.items()
            if operation["operationId"] in OPERATIONS
        }
        return {
            "version": self._document["info"]["version"],
            "operations": {name: operations[name] for name in OPERATIONS},
            "schemas": self.schemas,
        }

    def _operation(self, operation: dict[str, Any]) -> dict[str, Any]:
        parameters = [self._resolved(one) for one in operation.get("parameters", ())]
        body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema")
        return {
            "parameters": {
                place: {one["name"]: self._schema(one["schema"]) for one in parameters if one["in"] == place}
                for place in ("path", "query")
            },
            "body": body and self._schema(body) | {"required": body["required"]},
            "responses": {status: self._content(one) for status, one in operation["responses"].items()},
        }

    def _content(self, message: dict[str, Any]) -> dict[str, Any] | None:
        content = self._resolved(message).get("content", {}).get("application/json")
        return self._schema(content["schema"]) if content else None

    def _schema(self, schema: dict[str, Any], *, opened: bool = True) -> dict[str, Any]:
        """As JSON Schema, without `required`: the fake gives only the fields that jtriage reads."""
        if "$ref" in schema and opened:
            name = schema["$ref"].rpartition("/")[2]
            self.schemas[name] = self._schema(self._resolved(schema))
            return {"$ref": f"#/schemas/{name}"}
        schema = self._resolved(schema)
        kept = {name: schema[name] for name in ("type", "enum") if name in schema}
        if schema.get("format") == "date-time":
            kept["format"] = "date-time"
        if schema.get("nullable") and "type" in kept:
            kept["type"] = [kept["type"], "null"]
        if opened and "oneOf" in schema:
            kept["anyOf"] = [self._schema(one) for one in schema["oneOf"]]
        if opened and "items" in schema:
            kept["items"] = self._schema(schema["items"])
        if opened and "properties" in schema:
            kept["additionalProperties"] = False  # a name that the description lacks is a mistake
            kept["properties"] = {
                name: self._schema(one, opened=name in OPENED) for name, one in schema["properties"].items()
            }
        return kept

    def _resolved(self, node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" not in node:
            return node
        _, components, kind, name = node["$ref"].split("/")
        return self._resolved(self._document[components][kind][name])


def _one_a_line(facts: dict[str, Any]) -> str:
    sections = [f'"version": {json.dumps(facts["version"])}']
    for section in ("operations", "schemas"):
        lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(one)}" for name, one in facts[section].items())
        sections.append(f'"{section}": {{\n{lines}\n}}')
    return "{\n" + ",\n".join(sections) + "\n}\n"


if __name__ == "__main__":
    description = Description(json.loads(Path(sys.argv[1]).read_text("utf-8")))
    RECORD.write_text(_one_a_line(description.facts()), "utf-8")
