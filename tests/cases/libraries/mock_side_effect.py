from unittest import mock
service = mock.Mock()  # in
service.fetch.side_effect = [10, 20]  # in
service.fetch()  # in
service.rate.return_value = 3  # in
result = service.fetch() * service.rate()  # in
