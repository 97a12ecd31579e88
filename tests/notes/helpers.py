from roundtable.client import Request

TITLE, NAME = "Run migrations before seeding", "run-migrations-before-seeding"
FACT = "Seeding fails on a database without migrations."
FILE = f".roundtable/notes/{NAME}.md"
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


class Notes:
    def __init__(self, client):
        self.client = client

    def post(self, action, **body):
        return self.client.send(Request("POST", f"/v1/notes/{action}".rstrip("/"), body=self.client.where | body))

    def add(self, title=TITLE, fact=FACT, **more):
        body = {"why": "It broke the nightly build.", "how": "Call make migrate first."} | more
        return self.post("", title=title, fact=fact, **body)

    def index(self, **query):
        return self.client.send(Request("GET", "/v1/notes", self.client.where | query))

    def names(self):
        return [note["name"] for note in self.index()["notes"]]

    def show(self, note=NAME):
        return self.client.send(Request("GET", "/v1/notes/show", self.client.where | {"note": note}))

    def entries(self):
        return self.client.memory()

    def entry(self):
        (only,) = self.entries()
        return self.client.send(Request("GET", f"/v1/memory/{only['id']}"))
