"""Run in a namespace of the lab: DNS on 53, HTTPS on 443 and a greeting on 8000, until stdin closes.

python stand_in.py TLS_FOLDER NAME ADDRESS DNS_ADDRESS...
"""

import socket
import socketserver
import ssl
import struct
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

tls, name, address, *dns_addresses = sys.argv[1:]


class Resolver(socketserver.BaseRequestHandler):
    def handle(self):
        query, sender = self.request
        question = query[12 : query.index(0, 12) + 5]
        known = question[:-4] == b"".join(
            bytes([len(part)]) + part.encode() for part in [*name.split("."), ""]
        )
        answers = int(known and question[-4:-2] == b"\0\1")
        header = query[:2] + struct.pack(">5H", 0x8180 if known else 0x8183, 1, answers, 0, 0)
        record = struct.pack(">3HIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton(address)
        sender.sendto(header + question + record * answers, self.client_address)


class Greeter(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"hello")

    def log_message(self, *_):
        pass


class WebServer(ThreadingHTTPServer):
    request_queue_size = 1024
    server_bind = socketserver.TCPServer.server_bind  # HTTPServer's would look its own name up


secure, context = WebServer(("", 443), Greeter), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(f"{tls}/site.pem")
secure.socket = context.wrap_socket(secure.socket, server_side=True)
resolvers = [socketserver.UDPServer((each, 53), Resolver) for each in dns_addresses]
for server in (secure, WebServer(("", 8000), Greeter), *resolvers):
    threading.Thread(target=server.serve_forever, daemon=True).start()
print("ready", flush=True)
sys.stdin.read()
